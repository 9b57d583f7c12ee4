<configuration>
  <feature automatic="selected" name="CoffeeMachine"/>
  <feature manual="selected" name="Coins"/>
  <feature manual="unselected" name="Card"/>
</configuration>
