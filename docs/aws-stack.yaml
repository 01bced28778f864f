AWSTemplateFormatVersion: "2010-09-09"
Description: The security group and the two roles that gender-profiler's cluster.yaml names. See docs/cluster.md.

Parameters:
  Bucket:
    Type: String
    Description: The existing bucket that holds corpora and runs.
  SshFrom:
    Type: String
    Description: The addresses that may connect by SSH, such as 203.0.113.7/32.

Resources:
  Nodes:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: gender-profiler nodes, in the default VPC
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref SshFrom}
  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties: {GroupId: !GetAtt Nodes.GroupId, SourceSecurityGroupId: !GetAtt Nodes.GroupId, IpProtocol: "-1"}

  UseBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - "s3:ListBucket"
              - "s3:GetBucketLocation"
              - "s3:GetObject"
              - "s3:PutObject"
              - "s3:DeleteObject"
              - "s3:AbortMultipartUpload"
            Resource: [!Sub "arn:${AWS::Partition}:s3:::${Bucket}", !Sub "arn:${AWS::Partition}:s3:::${Bucket}/*"]

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref UseBucket]
  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref UseBucket]
      Policies:
        - PolicyName: autoscale
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["ec2:Describe*", "ec2:RunInstances"], Resource: "*"}
              - Effect: Allow
                Action: "ec2:CreateTags"
                Resource: "*"
                Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
              - Effect: Allow
                Action: ["ec2:CreateTags", "ec2:TerminateInstances"]
                Resource: "*"
                Condition: {StringEquals: {"aws:ResourceTag/ray-cluster-name": gender-profiler}}
              - {Effect: Allow, Action: "iam:PassRole", Resource: !GetAtt WorkerRole.Arn}

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: gender-profiler-worker, Roles: [!Ref WorkerRole]}
  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: gender-profiler-head, Roles: [!Ref HeadRole]}

Outputs:
  SecurityGroupId:
    Value: !GetAtt Nodes.GroupId
