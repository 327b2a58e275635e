"""Having a model draft new cases, which count only once a person has accepted them."""
