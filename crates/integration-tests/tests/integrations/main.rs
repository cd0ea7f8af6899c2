//! Each integration against the real crate, database or validator. One binary, since linking is slow.

mod axum;
mod config;
mod diesel;
mod formats;
mod health;
mod keys;
mod postgres_types;
mod rusqlite;
mod schemas;
mod sea_orm;
mod sqlx;
mod support;
mod times;
