import socket
from pathlib import Path

from cssam.cli.job import ShardProgress, logged
from cssam.inference.permute.plan import Shard
from cssam.inference.permute.shards import load_experiment, write_shard

with logged(snakemake.log[0]):
    print(f"Running on {socket.gethostname()}.")
    shard = Shard.named(snakemake.wildcards)
    experiment = load_experiment(Path(snakemake.input.prepared), shard.key)
    tally = experiment.tally(shard.start, shard.stop, snakemake.threads, ShardProgress())
    write_shard(Path(snakemake.output.shard), shard, tally)
