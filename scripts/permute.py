import socket
from pathlib import Path

from cssam.cli.job import ShardProgress, logged
from cssam.inference.permute.jobs import run_shard
from cssam.inference.permute.plan import Shard

with logged(snakemake.log[0]):
    print(f"Running on {socket.gethostname()}.")
    prepared, path = Path(snakemake.input.prepared), Path(snakemake.output.shard)
    run_shard(prepared, Shard.named(snakemake.wildcards), path, snakemake.threads, ShardProgress())
