"""The detector of Soares and Bulitko. Only this one needs torch."""
