"""Clock, medium and radios. Time is a whole number of symbols."""
