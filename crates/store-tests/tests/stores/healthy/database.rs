//! A PostgreSQL database for one test.

use snowmint::lease::Store;
use store_tests::{
    Kind::Postgres,
    patiently,
    servers::{new_database, sql},
};

/// An empty database, so that a test may change its table and settings.
pub struct Database(pub String);

impl Database {
    pub fn new() -> Self {
        Self(new_database())
    }

    pub fn with_default(setting: &str) -> Self {
        let database = Self::new();
        database.sql(&format!("ALTER DATABASE {} SET {setting}", database.0));
        database
    }

    pub fn sql(&self, statement: &str) -> String {
        sql(&self.0, statement)
    }

    pub fn open(&self) -> Box<dyn Store> {
        Postgres.open(&format!("postgresql://snowmint@{}/{}", Postgres.address(), self.0))
    }

    pub fn create_key(&self) {
        assert_eq!(self.open().compare_and_swap("key", None, b"1", patiently()), Ok(true));
    }
}
