"""Tables, tests and margins: functions of any model."""
