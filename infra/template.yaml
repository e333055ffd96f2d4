AWSTemplateFormatVersion: "2010-09-09"
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Description: vpcward builds, repairs and tears down the networks under Kubernetes clusters.

# What needs a name is called STACK_Something. A stack's own name cannot hold an underscore, so
# the pattern STACK_* never matches what belongs to another stack.

Parameters:
  Architecture:
    Description: The processor that the zip was built for.
    Type: String
    AllowedValues: [x86_64, arm64]
    Default: x86_64
  LogRetentionDays:
    Description: How long the logs of the functions and the state machines are kept.
    Type: Number
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Default: 30

Mappings:
  # What each step may call, beside the managed policies below that name its role.
  #   Anywhere  On any resource. Listings cannot be scoped. Deletions are not, because the proof of
  #             ownership is the ledger: a stripped tag must not keep a NAT gateway billing, and a
  #             cluster's leftovers never had our tags.
  #   Create    Only if the new resource, of type Makes, is tagged vpcward:id.
  #   OnOurs    Only on what is tagged vpcward:id. A create is also checked against its parents.
  Steps:
    BeginUp:
      Anywhere: [ec2:DescribeAvailabilityZones]
    CreateVpc:
      Anywhere: [ec2:DescribeVpcs, ec2:DescribeVpcAttribute]
      Create: ec2:CreateVpc
      Makes: vpc
      OnOurs: [ec2:ModifyVpcAttribute, ec2:CreateTags]
    CreateInternetGateway:
      Anywhere: [ec2:DescribeInternetGateways]
      Create: ec2:CreateInternetGateway
      Makes: internet-gateway
      OnOurs: [ec2:AttachInternetGateway, ec2:CreateTags]
    CreateSubnets:
      Anywhere: [ec2:DescribeSubnets]
      Create: ec2:CreateSubnet
      Makes: subnet
      OnOurs: [ec2:CreateSubnet, ec2:ModifySubnetAttribute, ec2:CreateTags]
    AllocateAddress:
      Anywhere: [ec2:DescribeAddresses]
      Create: ec2:AllocateAddress
      Makes: elastic-ip
      OnOurs: [ec2:CreateTags]
    CreateNatGateway:
      Anywhere: [ec2:DescribeNatGateways, ec2:DescribeInternetGateways, ec2:DescribeAddresses]
      Create: ec2:CreateNatGateway
      Makes: natgateway
      OnOurs: [ec2:CreateNatGateway, ec2:CreateTags]
    CreateRouteTables:
      # A subnet may have to be taken back from somebody else's table.
      Anywhere: [ec2:DescribeRouteTables, ec2:ReplaceRouteTableAssociation]
      Create: ec2:CreateRouteTable
      Makes: route-table
      OnOurs: [ec2:CreateRouteTable, ec2:AssociateRouteTable, ec2:CreateTags]
    PollNatGateway:
      Anywhere: [ec2:DescribeNatGateways]
    CreateRoute:
      Anywhere: [ec2:DescribeRouteTables, ec2:DescribeInternetGateways, ec2:DescribeNatGateways]
      OnOurs: [ec2:CreateRoute, ec2:ReplaceRoute, ec2:DeleteRoute]
    VerifyUp:
      Anywhere: [ec2:DescribeVpcAttribute]
    Prune:
      Anywhere: [ec2:DeleteNatGateway, ec2:ReleaseAddress, ec2:DeleteSubnet, ec2:DeleteRouteTable,
                 ec2:DetachInternetGateway, ec2:DeleteInternetGateway, ec2:DeleteVpc,
                 ec2:DescribeNetworkInterfaces, ec2:DeleteNetworkInterface]
    ReleaseUnusedAddresses:
      Anywhere: [ec2:DescribeAddresses, ec2:ReleaseAddress]
    TerminateInstances:
      Anywhere: [ec2:TerminateInstances]
    DeleteNatGateway:
      Anywhere: [ec2:DeleteNatGateway]
    ReleaseAddress:
      Anywhere: [ec2:ReleaseAddress]
    DeleteLoadBalancers:
      Anywhere: [elasticloadbalancing:DeleteLoadBalancer, elasticloadbalancing:DeleteTargetGroup]
    DeleteEndpoints:
      Anywhere: [ec2:DeleteVpcEndpoints]
    DrainInterfaces:
      Anywhere: [ec2:DeleteNetworkInterface]
    DeleteSecurityGroups:
      Anywhere: [ec2:RevokeSecurityGroupIngress, ec2:RevokeSecurityGroupEgress, ec2:DeleteSecurityGroup]
    DeleteSubnets:
      Anywhere: [ec2:DeleteSubnet]
    DeleteRouteTables:
      Anywhere: [ec2:DeleteRouteTable]
    DeleteInternetGateway:
      Anywhere: [ec2:DetachInternetGateway, ec2:DeleteInternetGateway]
    DeleteVpc:
      Anywhere: [ec2:DeleteVpc]

Resources:
  Ledger:
    Type: AWS::DynamoDB::Table
    # It is the only proof of what is ours, and the networks outlive the stack.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # One function, role and log group for each variant of `Step` in functions/src/step.rs.
  Fn::ForEach::Steps:
    - Step
    - [BeginUp, CreateVpc, CreateInternetGateway, CreateSubnets, AllocateAddress, CreateNatGateway,
       CreateRouteTables, PollNatGateway, CreateRoute, VerifyUp, Prune, ReleaseUnusedAddresses,
       BeginDown, SettleIntents, TerminateInstances, DeleteNatGateway, ReleaseAddress,
       DeleteLoadBalancers, DeleteEndpoints, DrainInterfaces, DeleteSecurityGroups, DeleteSubnets,
       DeleteRouteTables, DeleteInternetGateway, DeleteVpc, VerifyDown, Finish, RecordFailure]
    - ${Step}:
        Type: AWS::Serverless::Function
        Properties:
          FunctionName: !Sub ${AWS::StackName}_${Step}
          CodeUri: ../dist/bootstrap.zip
          Runtime: provided.al2023
          Handler: bootstrap
          Architectures: [!Ref Architecture]
          MemorySize: 256
          # Below the 150 s of a Task, so that a retry never runs beside the try before it.
          Timeout: 120
          # Publishes a version at every change, and keeps the old ones for the runs in flight.
          AutoPublishAlias: current
          AutoPublishAliasAllProperties: true
          Role: !GetAtt [!Sub "${Step}Role", Arn]
          LoggingConfig:
            LogGroup: {Ref: !Sub "${Step}Logs"}
          Environment:
            Variables:
              VPCWARD_STEP: !Ref Step
              VPCWARD_TABLE: !Ref Ledger
      ${Step}Logs:
        Type: AWS::Logs::LogGroup
        Properties:
          LogGroupName: !Sub /aws/lambda/${AWS::StackName}_${Step}
          RetentionInDays: !Ref LogRetentionDays
      ${Step}Role:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
          Policies:
            - PolicyName: Step
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: [logs:CreateLogStream, logs:PutLogEvents]
                    Resource: !GetAtt [!Sub "${Step}Logs", Arn]
                  # A fenced write is a transaction of puts and a check of the lease.
                  - Effect: Allow
                    Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:ConditionCheckItem]
                    Resource: !GetAtt Ledger.Arn
                  # A statement needs an action. The default is one that anybody may call.
                  - Effect: Allow
                    Action: !FindInMap [Steps, !Ref Step, Anywhere, {DefaultValue: sts:GetCallerIdentity}]
                    Resource: "*"

  Fn::ForEach::Creators:
    - Step
    - [CreateVpc, CreateInternetGateway, CreateSubnets, AllocateAddress, CreateNatGateway, CreateRouteTables]
    - ${Step}Creates:
        Type: AWS::IAM::Policy
        Properties:
          PolicyName: Create
          Roles: [{Ref: !Sub "${Step}Role"}]
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # No ec2:CreateAction condition: the same grant puts back a vpcward:id that was removed.
              - Effect: Allow
                Action: [!FindInMap [Steps, !Ref Step, Create], ec2:CreateTags]
                Resource: !Sub
                  - arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:${Type}/*
                  - Type: !FindInMap [Steps, !Ref Step, Makes]
                Condition: {"Null": {aws:RequestTag/vpcward:id: "false"}}
              # Tags that the spec has dropped come off before missing ones, ours too, go back on.
              - Effect: Allow
                Action: ec2:DeleteTags
                Resource: !Sub
                  - arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:${Type}/*
                  - Type: !FindInMap [Steps, !Ref Step, Makes]

  Fn::ForEach::Changers:
    - Step
    - [CreateVpc, CreateInternetGateway, CreateSubnets, AllocateAddress, CreateNatGateway, CreateRouteTables, CreateRoute]
    - ${Step}Changes:
        Type: AWS::IAM::Policy
        Properties:
          PolicyName: OnOurs
          Roles: [{Ref: !Sub "${Step}Role"}]
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: !FindInMap [Steps, !Ref Step, OnOurs]
                Resource: "*"
                Condition: {"Null": {aws:ResourceTag/vpcward:id: "false"}}

  ListOurKinds:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: List the kinds of resource that vpcward creates.
      Roles: [!Ref VerifyUpRole, !Ref PruneRole, !Ref SettleIntentsRole, !Ref VerifyDownRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ec2:DescribeVpcs, ec2:DescribeInternetGateways, ec2:DescribeSubnets,
                     ec2:DescribeRouteTables, ec2:DescribeAddresses, ec2:DescribeNatGateways]
            Resource: "*"

  Survey:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Find everything that is in a VPC or tied to it.
      Roles: [!Ref BeginUpRole, !Ref BeginDownRole, !Ref TerminateInstancesRole, !Ref DeleteNatGatewayRole,
              !Ref ReleaseAddressRole,
              !Ref DeleteLoadBalancersRole, !Ref DeleteEndpointsRole, !Ref DrainInterfacesRole,
              !Ref DeleteSecurityGroupsRole, !Ref DeleteSubnetsRole, !Ref DeleteRouteTablesRole,
              !Ref DeleteInternetGatewayRole, !Ref DeleteVpcRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ec2:DescribeVpcs, ec2:DescribeInternetGateways, ec2:DescribeSubnets,
                     ec2:DescribeRouteTables, ec2:DescribeAddresses, ec2:DescribeNatGateways,
                     ec2:DescribeNetworkInterfaces, ec2:DescribeInstances, ec2:DescribeVpcEndpoints,
                     ec2:DescribeSecurityGroups, ec2:DescribeSecurityGroupRules, ec2:DescribeNetworkAcls,
                     ec2:DescribeTransitGatewayVpcAttachments, ec2:DescribeVpcPeeringConnections,
                     ec2:DescribeVpnGateways, ec2:DescribeEgressOnlyInternetGateways,
                     eks:ListClusters, eks:DescribeCluster, eks:ListFargateProfiles,
                     elasticloadbalancing:DescribeLoadBalancers, elasticloadbalancing:DescribeLoadBalancerAttributes,
                     elasticloadbalancing:DescribeTargetGroups, elasticloadbalancing:DescribeTags,
                     autoscaling:DescribeAutoScalingGroups, lambda:ListFunctions]
            Resource: "*"

  WatchRuns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Ask whether the run that holds a lease is still going.
      Roles: [!Ref BeginUpRole, !Ref BeginDownRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # By name, since the machines depend on these roles' functions.
          - Effect: Allow
            Action: states:DescribeExecution
            Resource:
              - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}_up:*
              - !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}_down:*

  UpStateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}_up
      Role: !GetAtt MachineRole.Arn
      Logging:
        Level: ALL
        IncludeExecutionData: false
        Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}}]
      DefinitionUri: ../statemachine/up.asl.json
      DefinitionSubstitutions:
        BeginUp: !Ref BeginUp.Version
        CreateVpc: !Ref CreateVpc.Version
        CreateInternetGateway: !Ref CreateInternetGateway.Version
        CreateSubnets: !Ref CreateSubnets.Version
        AllocateAddress: !Ref AllocateAddress.Version
        CreateNatGateway: !Ref CreateNatGateway.Version
        CreateRouteTables: !Ref CreateRouteTables.Version
        PollNatGateway: !Ref PollNatGateway.Version
        CreateRoute: !Ref CreateRoute.Version
        VerifyUp: !Ref VerifyUp.Version
        Prune: !Ref Prune.Version
        ReleaseUnusedAddresses: !Ref ReleaseUnusedAddresses.Version
        Finish: !Ref Finish.Version
        RecordFailure: !Ref RecordFailure.Version

  DownStateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}_down
      Role: !GetAtt MachineRole.Arn
      Logging:
        Level: ALL
        IncludeExecutionData: false
        Destinations: [{CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt MachineLogs.Arn}}]
      DefinitionUri: ../statemachine/down.asl.json
      DefinitionSubstitutions:
        BeginDown: !Ref BeginDown.Version
        SettleIntents: !Ref SettleIntents.Version
        TerminateInstances: !Ref TerminateInstances.Version
        DeleteNatGateway: !Ref DeleteNatGateway.Version
        ReleaseAddress: !Ref ReleaseAddress.Version
        DeleteLoadBalancers: !Ref DeleteLoadBalancers.Version
        DeleteEndpoints: !Ref DeleteEndpoints.Version
        DrainInterfaces: !Ref DrainInterfaces.Version
        DeleteSecurityGroups: !Ref DeleteSecurityGroups.Version
        DeleteSubnets: !Ref DeleteSubnets.Version
        DeleteRouteTables: !Ref DeleteRouteTables.Version
        DeleteInternetGateway: !Ref DeleteInternetGateway.Version
        DeleteVpc: !Ref DeleteVpc.Version
        VerifyDown: !Ref VerifyDown.Version
        Finish: !Ref Finish.Version
        RecordFailure: !Ref RecordFailure.Version

  MachineLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  MachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: states.amazonaws.com}
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: Machine
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # Every version: a run that began before an upgrade goes on calling the old ones.
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_*:*
              # Log delivery cannot be scoped to a resource.
              - Effect: Allow
                Action: [logs:CreateLogDelivery, logs:GetLogDelivery, logs:UpdateLogDelivery,
                         logs:DeleteLogDelivery, logs:ListLogDeliveries, logs:PutResourcePolicy,
                         logs:DescribeResourcePolicies, logs:DescribeLogGroups]
                Resource: "*"

Outputs:
  UpStateMachineArn:
    Description: Builds, updates or repairs a network. Its input is a spec.
    Value: !Ref UpStateMachine
  DownStateMachineArn:
    Description: Tears a network down. Its input holds the network's name.
    Value: !Ref DownStateMachine
  LedgerTable:
    Description: The DynamoDB table that records what is owned.
    Value: !Ref Ledger
