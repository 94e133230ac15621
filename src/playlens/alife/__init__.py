"""A predator-prey world, its picture and its true labels."""
