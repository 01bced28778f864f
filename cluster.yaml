# A cluster on AWS: a small head that runs no work, and GPU workers that exist only while there is some.
# Fill in the three values marked FILL IN, then run `ray up cluster.yaml` from this folder.
# docs/cluster.md has every step, and says what has not been run on AWS.
cluster_name: gender-profiler
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1 # FILL IN: the region of your bucket
  cache_stopped_nodes: false # A stopped machine's disk costs money and holds your data.

auth:
  ssh_user: ubuntu

docker:
  container_name: gender-profiler
  head_image: rayproject/ray:2.61.0-py311-cpu
  worker_image: rayproject/ray:2.61.0-py311-gpu
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config:
      <<: &machine
        ImageId: ami-FILL-IN # FILL IN: a Deep Learning Base GPU AMI, which brings Docker and the driver
        # Without a group of your own, Ray opens SSH to the whole internet.
        SecurityGroupIds: [sg-FILL-IN] # FILL IN: the group that docs/aws-stack.yaml made
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}
      InstanceType: m6i.xlarge
      # Without a profile of your own, Ray gives the head full rights to EC2 and S3.
      IamInstanceProfile: {Name: gender-profiler-head}
  gpu:
    resources: {CPU: 4, GPU: 1} # Keep these in step with InstanceType: pool sizes follow from them.
    min_workers: 0
    max_workers: 4
    node_config:
      <<: *machine
      InstanceType: g5.xlarge
      IamInstanceProfile: {Name: gender-profiler-worker}

# Nodes get the dependencies only. Each job brings the code.
file_mounts:
  ~/gender-profiler/pyproject.toml: ./pyproject.toml
  ~/gender-profiler/cluster: ./cluster
setup_commands: [] # Ray's default would install a nightly build.
head_setup_commands:
  - bash ~/gender-profiler/cluster/install.sh head
  # The autoscaler needs boto3. The image's old one would hold botocore back, below what s3fs needs.
  - &matching_boto3 pip install --no-cache-dir "boto3==$(python -c 'import botocore; print(botocore.__version__)')"
worker_setup_commands:
  - bash ~/gender-profiler/cluster/install.sh worker
  - *matching_boto3

# The dashboard listens on the head's loopback, so only the tunnel of `ray dashboard` reaches it.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 ray start --head --port=6379 --num-cpus=0
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
