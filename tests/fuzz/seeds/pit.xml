<mutations>
<mutation detected="true" status="KILLED"><sourceFile>A.java</sourceFile><lineNumber>3</lineNumber><killingTests>t1|t2</killingTests><succeedingTests>t3</succeedingTests><description>negated</description></mutation>
<mutation detected="false" status="SURVIVED"><sourceFile>A.java</sourceFile><lineNumber>4</lineNumber><killingTests/><succeedingTests>t1</succeedingTests></mutation>
<mutation detected="true" status="TIMED_OUT"><coveringTests>t2</coveringTests></mutation>
</mutations>
