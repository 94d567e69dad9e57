"""Numbers, dates, currencies and words, read as documents print them."""
