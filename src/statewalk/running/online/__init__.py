"""Walking a model live, with each input chosen after the last reply."""
