"""`teach collect`: from downloads and the exchange to the work that counts, in submitted/."""
