//! `Id` as a `BIGINT`.
#![cfg(feature = "sqlx-0_9")]

mod support;

use snowmint::Id;
use sqlx::{Connection, PgConnection, SqliteConnection, query, query_scalar};
use support::assert_says;

const LARGEST: Id = Id::from_u64(i64::MAX as u64);

/// A macro, since each database gives the queries other types.
macro_rules! check_bigint {
    ($db:expr) => {{
        query("CREATE TEMPORARY TABLE items (id BIGINT PRIMARY KEY, parent BIGINT)")
            .execute($db)
            .await
            .unwrap();
        let insert = |id: Id| query("INSERT INTO items VALUES ($1, $2)").bind(id).bind(None::<Id>);
        insert(LARGEST).execute($db).await.unwrap();
        assert_says(
            insert(Id::from_u64(1 << 63)).execute($db).await.unwrap_err(),
            &["9223372036854775808", "BIGINT"],
        );
        assert_eq!(query_scalar::<_, Id>("SELECT id FROM items").fetch_all($db).await.unwrap(), [LARGEST]);
        assert_eq!(query_scalar::<_, i64>("SELECT id FROM items").fetch_one($db).await.unwrap(), i64::MAX);
        assert_eq!(
            query_scalar::<_, Option<Id>>("SELECT parent FROM items").fetch_one($db).await.unwrap(),
            None
        );
        assert_says(
            query_scalar::<_, Id>("SELECT -id FROM items").fetch_one($db).await.unwrap_err(),
            &["never negative"],
        );
        assert_says(
            query_scalar::<_, Id>("SELECT 'text'").fetch_one($db).await.unwrap_err(),
            &["mismatched types"],
        );
    }};
}

#[tokio::test]
async fn sqlite() {
    let mut db = SqliteConnection::connect("sqlite::memory:").await.unwrap();
    check_bigint!(&mut db);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run under scripts/servers.sh"]
async fn postgres() {
    let url = std::env::var("SNOWMINT_TEST_POSTGRES").expect("scripts/servers.sh sets this");
    let mut db = PgConnection::connect(&url).await.unwrap();
    check_bigint!(&mut db);
    let ids = vec![Id::from_u64(0), LARGEST];
    let echo = |ids| query_scalar::<_, Vec<Id>>("SELECT $1::BIGINT[]").bind::<Vec<Id>>(ids);
    assert_eq!(echo(ids.clone()).fetch_one(&mut db).await.unwrap(), ids);
    assert_says(echo(vec![Id::from(u64::MAX)]).fetch_one(&mut db).await.unwrap_err(), &["BIGINT"]);
    let found = query_scalar::<_, Id>("SELECT id FROM items WHERE id = ANY($1)").bind(&ids[..]);
    assert_eq!(found.fetch_all(&mut db).await.unwrap(), [LARGEST]);
    assert!(query_scalar::<_, Vec<Id>>("SELECT ARRAY[-1]::BIGINT[]").fetch_one(&mut db).await.is_err());
}
