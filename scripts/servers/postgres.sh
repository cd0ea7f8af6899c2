# shellcheck shell=bash
# PostgreSQL, and PgBouncer in front of it.

packages_postgres() { echo postgresql pgbouncer; }

# PostgreSQL and PgBouncer refuse to run as root.
exec_as_postgres() {
    ((EUID != 0)) || exec setpriv --reuid postgres --regid postgres --clear-groups "$@"
    exec "$@"
}

# Debian's own `psql` and its like are scripts, which take longer to start than most tests' statements to run.
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH

# Makes the data folder of the server $1, which shows the certificate $2.
create_postgres() {
    install -d -m 700 "$1"
    ((EUID != 0)) || chown postgres "$1"
    (exec_as_postgres initdb -D "$1" -U postgres -E UTF8 --no-locale --no-sync)
    cp "$2.key" "$1/server.key"
    cp "$2.pem" "$1/server.pem"
    cp ca.pem "$1/server-ca.pem"
    ((EUID != 0)) || chown postgres "$1"/server*
    cat >>"$1/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
unix_socket_directories = '$PWD/postgres-sockets'
max_connections = 300
dynamic_shared_memory_type = mmap
ssl = on
ssl_cert_file = 'server.pem'
ssl_ca_file = 'server-ca.pem'
END
    cat >"$1/pg_hba.conf" <<END
hostssl all app 127.0.0.1/32 scram-sha-256
hostssl all certified 127.0.0.1/32 cert
hostnossl all unencrypted 127.0.0.1/32 trust
host all,replication postgres,snowmint 127.0.0.1/32 trust
local all all trust
END
}

prepare_postgres() {
    claim_ports postgres pgbouncer pgbouncer-secure
    install -d -m 1777 postgres-sockets
    create_postgres postgres server
    echo "\"snowmint\" \"$PASSWORD\"" >pgbouncer.users
    # Checking a password is slow, and tests of stalled writes log in often, to databases of their own.
    printf 'host %s all 127.0.0.1/32 %s\n' snowmint scram-sha-256 all trust >pgbouncer.hba
    cat >pgbouncer.ini <<END
[databases]
snowmint = host=127.0.0.1 port=$(port postgres)
; Room for more backends than a test of stalled writes allows.
* = host=127.0.0.1 port=$(port postgres) pool_size=30
[pgbouncer]
listen_addr = 127.0.0.1
unix_socket_dir =
auth_type = hba
auth_hba_file = pgbouncer.hba
auth_file = pgbouncer.users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_login_retry = 1
END
    cat pgbouncer.ini - >pgbouncer-secure.ini <<END
listen_port = $(port pgbouncer-secure)
client_tls_sslmode = require
client_tls_key_file = postgres/server.key
client_tls_cert_file = postgres/server.pem
END
    echo "listen_port = $(port pgbouncer)" >>pgbouncer.ini
    chmod 644 pgbouncer*.{users,hba,ini}
    export SNOWMINT_TEST_POSTGRES SNOWMINT_TEST_POSTGRES_ADDRESS SNOWMINT_TEST_PGBOUNCER SNOWMINT_TEST_PGBOUNCER_SECURE
    SNOWMINT_TEST_POSTGRES_ADDRESS=$(address postgres)
    SNOWMINT_TEST_POSTGRES=postgres://snowmint@$SNOWMINT_TEST_POSTGRES_ADDRESS/snowmint
    export SNOWMINT_TEST_POSTGRES_SOCKET=$PWD/postgres-sockets
    SNOWMINT_TEST_PGBOUNCER=$(address pgbouncer)
    SNOWMINT_TEST_PGBOUNCER_SECURE=$(address pgbouncer-secure)
    add_servers postgres pgbouncer pgbouncer-secure
}

exec_postgres() {
    [[ $1 != pgbouncer* ]] || exec_as_postgres pgbouncer "$1.ini"
    exec_as_postgres postgres -D "$1" -p "$(port "$1")"
}

is_ready_postgres() {
    pg_isready -q -h 127.0.0.1 -p "$(port "$1")" -U snowmint -d snowmint
}

# The user `app` has the least privileges that the store's page names.
set_up_postgres() {
    psql -Xq -v ON_ERROR_STOP=1 "postgres://postgres@$(address "${1-postgres}")/postgres" <<END
CREATE ROLE snowmint LOGIN CREATEDB;
CREATE DATABASE snowmint OWNER snowmint;
CREATE ROLE app LOGIN PASSWORD '$PASSWORD';
CREATE ROLE certified LOGIN IN ROLE app;
CREATE ROLE unencrypted LOGIN IN ROLE app;
CREATE DATABASE secure;
\\connect secure
CREATE TABLE snowmint_leases (namespace text, key text, value bytea NOT NULL, PRIMARY KEY (namespace, key));
GRANT SELECT, INSERT, UPDATE ON snowmint_leases TO app;
END
}

# Unlike SIGKILL, this lets PostgreSQL free its shared memory.
stop_postgres() {
    [[ $1 != pgbouncer* ]] || return 0
    kill -QUIT "$(<"$1.pid")" && await_exit "$1"
}

# Starts a server named $1 for one test, with a self-signed certificate. Prints its address.
action_new_postgres() {
    claim_ports "$1"
    create_postgres "$1" self-signed >&2
    kind=postgres add_servers "$1"
    start_servers "$1"
    set_up_postgres "$1"
    address "$1"
}

# Starts $1 as a standby of $2 that receives nothing after this moment. Prints its address.
action_new_postgres_standby() {
    claim_ports "$1"
    install -d -m 700 "$1"
    ((EUID != 0)) || chown postgres "$1"
    (exec_as_postgres pg_basebackup -D "$1" -d "postgres://postgres@$(address "$2")" --checkpoint fast --no-sync)
    touch "$1/standby.signal"
    kind=postgres add_servers "$1"
    start_servers "$1"
    address "$1"
}

# Shuts the server $1 down cleanly and starts it again, as a database that scales to zero does.
action_restart_postgres() {
    action_signal "$1" INT
    await_exit "$1"
    start_servers "$1"
}
