# A cluster of Linux machines that you already own. Each needs SSH, rsync and Python 3.11, and all must
# mount one shared folder at the same path or reach one S3 bucket. Keep them on a private network.
# Fill in the values marked FILL IN, then run `ray up docs/own-machines.yaml` from the project's root.
cluster_name: gender-profiler
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10 # FILL IN
  worker_ips: [192.0.2.11] # FILL IN

auth:
  ssh_user: researcher # FILL IN
  ssh_private_key: ~/.ssh/id_ed25519 # FILL IN: it is copied to the head, so make one for this cluster

# Nodes get the dependencies only, in ~/gender-profiler/venv. Each job brings the code.
file_mounts:
  ~/gender-profiler/pyproject.toml: ./pyproject.toml
  ~/gender-profiler/cluster: ./cluster
setup_commands:
  - test -x ~/gender-profiler/venv/bin/python || python3.11 -m venv ~/gender-profiler/venv
  # `ray down` and the commands below look for `ray` on the PATH.
  - grep -qs gender-profiler/venv ~/.bashrc || echo 'PATH=~/gender-profiler/venv/bin:$PATH' >> ~/.bashrc
head_setup_commands:
  - PATH=~/gender-profiler/venv/bin:$PATH bash ~/gender-profiler/cluster/install.sh head
worker_setup_commands:
  - PATH=~/gender-profiler/venv/bin:$PATH bash ~/gender-profiler/cluster/install.sh worker

# Ray's newer autoscaler starts no worker with this provider, and `ray up` would still report success.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_enable_autoscaler_v2=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 ray start --head --port=6379
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
