"""What a run learns from: snapshots, renders, public data sets, and the batches made of them."""
