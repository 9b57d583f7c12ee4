<?xml version="1.0" encoding="UTF-8"?>
<extendedFeatureModel>
  <struct>
    <and abstract="true" mandatory="true" name="Phone">
      <alt mandatory="true" name="Screen"><feature name="Plain"/><feature name="Touch"/></alt>
      <feature name="GPS"><attribute name="cost" type="double" value="2.5"/></feature>
    </and>
  </struct>
  <constraints>
    <rule><imp><var>GPS</var><disj><var>Touch</var><not><var>Plain</var></not></disj></imp></rule>
    <rule><atmost1><var>GPS</var><var>Plain</var></atmost1></rule>
  </constraints>
</extendedFeatureModel>
