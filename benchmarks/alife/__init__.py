"""The experiment of Soares and Bulitko, in our own predator-prey world."""
