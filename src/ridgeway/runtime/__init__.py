"""What every part needs: errors, limits, safe writes, records, threads and printing."""
