# shellcheck shell=bash
# MariaDB from Debian. To test MySQL instead, set SNOWMINT_MYSQLD to the path of its `mysqld`.

packages_mysql() { echo mariadb-server-core mariadb-client-core; }

mysql_options() {
    printf '%s\n' --no-defaults --datadir="$PWD/$1" --tmpdir="$PWD" --user="$(id -un)" --innodb-buffer-pool-size=32M
    [[ ${SNOWMINT_MYSQLD-} ]] || echo --innodb-log-file-size=8M
}

# Makes the server $1, not yet started. Any more arguments are options that it runs with.
create_mysql() {
    claim_ports "$1"
    kind=mysql add_servers "$1"
    printf '%s\n' --bind-address=127.0.0.1 "${@:2}" >"$1.options"
    cp -a mysql-template "$1"
}

# Making a data folder takes seconds, so each server gets a copy of this one.
create_mysql_template() {
    local options
    mapfile -t options < <(mysql_options mysql-template)
    if [[ ${SNOWMINT_MYSQLD-} ]]; then
        "$SNOWMINT_MYSQLD" "${options[@]}" --initialize-insecure
        rm mysql-template/auto.cnf
    else
        mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db \
            --skip-name-resolve --innodb-flush-log-at-trx-commit=0
    fi
}

prepare_mysql() {
    create_mysql_template
    create_mysql mysql
    export SNOWMINT_TEST_MYSQL SNOWMINT_TEST_MYSQL_ADDRESS
    SNOWMINT_TEST_MYSQL_ADDRESS=$(address mysql)
    SNOWMINT_TEST_MYSQL=mysql://snowmint@$SNOWMINT_TEST_MYSQL_ADDRESS/snowmint
}

# The port is the server's ID too, since that must differ between a primary and its replicas.
exec_mysql() {
    local options
    mapfile -t options < <(mysql_options "$1" && cat "$1.options")
    [[ -z ${SNOWMINT_MYSQLD-} ]] || options+=(--mysqlx=OFF)
    exec "${SNOWMINT_MYSQLD:-mariadbd}" "${options[@]}" --port="$(port "$1")" \
        --server-id="$(port "$1")" --socket="$PWD/$1.sock" --skip-name-resolve --performance-schema=OFF \
        --ssl-cert="$PWD/server.pem" --ssl-key="$PWD/server.key" --ssl-ca="$PWD/ca.pem"
}

# Runs the statements in $2, or else on standard input, as root on the server $1.
action_mysql_sql() {
    mariadb --no-defaults --socket="$PWD/$1.sock" --user=root --batch --skip-column-names ${2:+--execute "$2"}
}

is_ready_mysql() { action_mysql_sql "$1" 'SELECT 1' >/dev/null; }

# The user `app` has the least privileges that the store's page names.
set_up_mysql() {
    action_mysql_sql "${1-mysql}" <<END
CREATE DATABASE snowmint;
CREATE USER snowmint;
GRANT ALL ON snowmint.* TO snowmint;
CREATE DATABASE secure;
CREATE USER app IDENTIFIED BY '$PASSWORD' REQUIRE SSL;
CREATE TABLE secure.snowmint_leases (
    namespace VARBINARY(64), name VARBINARY(64), value BLOB NOT NULL, PRIMARY KEY (namespace, name)) ENGINE = InnoDB;
GRANT SELECT, INSERT, UPDATE ON secure.snowmint_leases TO app;
END
}

# Starts a server named $1 for one test, with any more arguments as its options. Prints its address.
action_new_mysql() {
    create_mysql "$@" >&2
    start_servers "$1"
    set_up_mysql "$1"
    address "$1"
}

# Starts $1 as a read-only copy of $2, like a replica that receives nothing after this moment. Prints its address.
action_new_mysql_replica() {
    claim_ports "$1"
    kill_servers "$2"
    cp -a "$2" "$1"
    rm -f "$1/auto.cnf"
    cat "$2.options" - <<<--read-only >"$1.options"
    kind=mysql add_servers "$1"
    start_servers "$1" "$2"
    address "$1"
}

# Shuts the server $1 down cleanly, and starts it again with any more arguments as further options.
action_restart_mysql() {
    action_signal "$1" TERM
    await_exit "$1"
    (($# == 1)) || printf '%s\n' "${@:2}" >>"$1.options"
    start_servers "$1"
}
