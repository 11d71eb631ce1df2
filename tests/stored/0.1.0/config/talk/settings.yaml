agent: max
pace: patient
speed: 1.25
stop_phrases: that will do
