"""The Ray that trials run on: a private one, or the cluster of a job."""
