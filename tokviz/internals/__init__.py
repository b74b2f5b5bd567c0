"""The private parts of libraries that tokviz relies on, a module for each. Any release may change them."""
