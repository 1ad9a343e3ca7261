"""The Ray that trials run on: a private one on this machine, or a cluster through its Jobs API."""
