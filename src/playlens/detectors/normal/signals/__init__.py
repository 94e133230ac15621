"""What is measured of a recording, and what each measure means when it is unusual."""
