"""What every part needs, with no science in it: safe files, threads and checked values."""
