# Starts Slurm with two nodes, and runs one command line on it. It is the first process of namespaces of its own, so
# its network has nothing but loopback, and the daemons end with it.
set -euo pipefail
state=$1 command=$2

hostname localhost
ip link set lo up
# With 127.0.0.1 as the only address, the resolver takes IPv4 for not configured, and resolves nothing.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmctldPidFile=$state/slurmctld.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdSpoolDir=$state/spool-%n
SlurmdPidFile=$state/slurmd-%n.pid
SlurmdLogFile=$state/slurmd-%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MessageTimeout=60
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1
PartitionName=all Nodes=n1,n2 Default=YES State=UP
END

mungekey --create --keyfile="$state/munge.key"
# Without --force, munged refuses a socket in a folder that only its owner may enter.
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munged.pid" \
	--seed-file="$state/munge.seed" --log-file="$state/munged.log" 2>/dev/null
slurmctld -D >/dev/null 2>&1 &
for node in n1 n2; do
	mkdir "$state/spool-$node"
	slurmd -D -N "$node" >/dev/null 2>&1 &
done
until [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; do
	sleep 0.2
done

bash -euo pipefail -c "$command"
