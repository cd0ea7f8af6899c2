//! An axum service that keys its rows by ID, with a leased node. Run as many as you like on one host.
//!
//! ```sh
//! cargo run -- lease init file:target/leases
//! LEASE_DIR=target/leases cargo run --example server --features serde,sqlx-0_9
//! curl localhost:3000/orders --json '{"item":"tea"}'
//! curl 'localhost:3000/orders?from=2025-01-01&to=2090-01-01'
//! ```
//!
//! `DATABASE_URL` (SQLite or PostgreSQL) and `LISTEN` override the defaults. For several hosts, lease from
//! `snowmint-postgres`, `snowmint-etcd` or `snowmint-zookeeper` instead.

use std::{env, error::Error, fmt::Display};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::StatusCode,
    routing::get,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snowmint::{Generator, Id, Timestamp, lease::FileStore};
use sqlx::AnyPool;

const PAGE: i64 = 100;

#[derive(Clone)]
struct App {
    ids: Generator,
    db: AnyPool,
}

type Reply<T> = Result<Json<T>, (StatusCode, String)>;

fn with_status<E: Display>(status: StatusCode) -> impl Fn(E) -> (StatusCode, String) {
    move |error| (status, error.to_string())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    sqlx::any::install_default_drivers();
    let db =
        AnyPool::connect(&env::var("DATABASE_URL").unwrap_or("sqlite:orders.db?mode=rwc".into())).await?;
    sqlx::query("CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, item TEXT NOT NULL)")
        .execute(&db)
        .await?;
    let listener =
        tokio::net::TcpListener::bind(env::var("LISTEN").unwrap_or("127.0.0.1:3000".into())).await?;

    let lease_dir =
        env::var("LEASE_DIR").map_err(|_| "set LEASE_DIR to a folder made by `snowmint lease init`")?;
    let ids = Generator::builder().lease(FileStore::new(lease_dir)?).map_err(|error| error.to_string())?;
    let shutdown = shutdown_signal()?;
    println!("listening on {} as node {}", listener.local_addr()?, ids.stats().node());

    let routes = Router::new().route("/orders", get(list).post(create)).route("/health", get(health));
    axum::serve(listener, routes.with_state(App { ids: ids.clone(), db }))
        .with_graceful_shutdown(shutdown)
        .await?;
    Ok(ids.release()?)
}

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

/// `id` goes out as a JSON string, which JavaScript cannot round.
#[derive(Serialize)]
struct Order {
    id: Id,
    item: String,
}

async fn create(State(app): State<App>, Json(NewOrder { item }): Json<NewOrder>) -> Reply<Order> {
    let id = app
        .ids
        .next_id_async(tokio::time::sleep)
        .await
        .map_err(with_status(StatusCode::SERVICE_UNAVAILABLE))?;
    let insert = sqlx::query("INSERT INTO orders VALUES ($1, $2)").bind(id).bind(&item);
    insert.execute(&app.db).await.map_err(with_status(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(Json(Order { id, item }))
}

#[derive(Deserialize)]
struct Page {
    from: String,
    to: String,
    /// The last ID of the previous page.
    after: Option<Id>,
}

/// The primary key stands in for a `created_at` column and its index.
async fn list(State(app): State<App>, Query(page): Query<Page>) -> Reply<Vec<Order>> {
    let time = |text: &str| text.parse::<Timestamp>().map_err(with_status(StatusCode::BAD_REQUEST));
    let bounds = app
        .ids
        .layout()
        .bounds(time(&page.from)?..time(&page.to)?)
        .map_err(with_status(StatusCode::BAD_REQUEST))?;
    let rows: Vec<(Id, String)> = sqlx::query_as(
        "SELECT id, item FROM orders WHERE id BETWEEN $1 AND $2 AND id > $3 ORDER BY id LIMIT $4",
    )
    .bind(bounds.start())
    .bind(bounds.end())
    .bind(page.after.unwrap_or_default())
    .bind(PAGE)
    .fetch_all(&app.db)
    .await
    .map_err(with_status(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(Json(rows.into_iter().map(|(id, item)| Order { id, item }).collect()))
}

async fn health(State(app): State<App>) -> (StatusCode, Json<Value>) {
    let stats = app.ids.stats();
    let time_left = stats.lease_time_left().unwrap_or_default();
    let status = if time_left.is_zero() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    (
        status,
        Json(
            json!({ "node": stats.node(), "lease_ms_left": time_left.as_millis(), "lease_error": stats.lease_error() }),
        ),
    )
}

#[cfg(unix)]
fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
