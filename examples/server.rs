//! An axum service that keys its rows by ID, shows only public IDs, and leases its node through its own
//! PostgreSQL pool. Run as many as you like.
//!
//! ```sh
//! export DATABASE_URL=postgres://app@localhost/shop
//! export SNOWMINT_PUBLIC_KEYS=$(openssl rand -hex 32) # the same for every instance, and kept
//! cargo run -- lease init "$DATABASE_URL?namespace=orders"
//! cargo run -p integration-tests --example server
//! curl localhost:3000/orders --json '{"item":"tea"}'
//! curl localhost:3000/orders/ord_... # the ID in that reply
//! curl 'localhost:3000/orders?from=2025-01-01&to=2090-01-01'
//! curl localhost:3000/ready localhost:3000/metrics localhost:3000/openapi.json
//! ```
//!
//! `LISTEN` sets the address. The `SNOWMINT_*` variables set up the generator. `SNOWMINT_LEASE` is refused:
//! the store is always the pool. The dependencies are in crates/integration-tests/Cargo.toml.

use std::{env, error::Error, fmt::Display};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::StatusCode,
    routing::get,
};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde::{Deserialize, Serialize};
use snowmint::{Config, Generator, Stats, Timestamp, TypedId, metrics::Publisher, public::Keys};
use snowmint_sqlx::SqlxStore;
use sqlx::PgPool;
use utoipa::{IntoParams, OpenApi, ToSchema};

const PAGE: i64 = 100;

#[derive(Clone)]
struct App {
    ids: Generator,
    db: PgPool,
    prometheus: PrometheusHandle,
}

#[derive(OpenApi)]
#[openapi(info(title = "Orders", description = "An example for snowmint"), paths(create, show, list))]
struct Api;

type Reply<T> = Result<Json<T>, (StatusCode, String)>;

fn with_status<E: Display>(status: StatusCode) -> impl Fn(E) -> (StatusCode, String) {
    move |error| (status, error.to_string())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), String> {
    // `main` prints an error's `Debug` form, which is not meant for people.
    serve().await.map_err(|error| error.to_string())
}

async fn serve() -> Result<(), Box<dyn Error>> {
    Keys::from_env()?.install()?;
    let config = Config::from_env()?;
    // Processes that lease from that URL would be given the same nodes as we are.
    if config.lease_url().is_some() {
        return Err("unset SNOWMINT_LEASE: this server leases through DATABASE_URL".into());
    }
    let db = PgPool::connect(&env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL")?).await?;
    sqlx::query("CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, item TEXT NOT NULL)")
        .execute(&db)
        .await?;
    let prometheus = PrometheusBuilder::new().install_recorder()?;

    let lease = config.lease(SqlxStore::postgres(db.clone(), "orders")?)?;
    let ids = config.builder().lease_async(lease).await?;
    let shutdown = shutdown_signal()?;
    // Only now, so that a startup probe on this port waits for the lease.
    let listener =
        tokio::net::TcpListener::bind(env::var("LISTEN").unwrap_or("127.0.0.1:3000".into())).await?;
    println!("listening on {} as node {}", listener.local_addr()?, ids.stats().node());

    let routes = Router::new()
        .route("/orders", get(list).post(create))
        .route("/orders/{id}", get(show))
        .route("/ready", get(ready))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(Json(Api::openapi())))
        .with_state(App { ids: ids.clone(), db: db.clone(), prometheus });
    axum::serve(listener, routes).with_graceful_shutdown(shutdown).await?;
    ids.release_async().await?;
    db.close().await;
    Ok(())
}

// Requests and replies have an `OrderId`, such as ord_3HmWc08XpxQ6DzI8NRKjet. The table has the `BIGINT`.
snowmint::public_id!(OrderId for Order, "ord");

#[derive(Serialize, ToSchema)]
struct Order {
    id: OrderId,
    item: String,
}

#[derive(Deserialize, ToSchema)]
struct NewOrder {
    item: String,
}

/// Places an order.
#[utoipa::path(post, path = "/orders", request_body = NewOrder, responses((status = OK, body = Order)))]
async fn create(State(app): State<App>, Json(NewOrder { item }): Json<NewOrder>) -> Reply<Order> {
    let minted = app.ids.next_id_async(tokio::time::sleep).await;
    let id = minted.map_err(with_status(StatusCode::SERVICE_UNAVAILABLE))?.typed();
    let insert = sqlx::query("INSERT INTO orders VALUES ($1, $2)").bind(id).bind(&item);
    insert.execute(&app.db).await.map_err(with_status(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(Json(Order { id: OrderId::from(id), item }))
}

/// Shows an order.
#[utoipa::path(get, path = "/orders/{id}", params(("id" = OrderId, Path)), responses((status = OK, body = Order)))]
async fn show(State(app): State<App>, Path(id): Path<OrderId>) -> Reply<Order> {
    // A public ID is not authorisation. A real service checks here that the order is the caller's.
    let select = sqlx::query_scalar("SELECT item FROM orders WHERE id = $1").bind(id.plain());
    let item =
        select.fetch_optional(&app.db).await.map_err(with_status(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(Json(Order { id, item: item.ok_or((StatusCode::NOT_FOUND, "no such order".into()))? }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    #[param(inline)]
    from: Timestamp,
    #[param(inline)]
    to: Timestamp,
    /// The last ID of the previous page.
    after: Option<OrderId>,
}

/// Lists the orders of a time range, oldest first.
#[utoipa::path(get, path = "/orders", params(Page), responses((status = OK, body = Vec<Order>)))]
async fn list(State(app): State<App>, Query(page): Query<Page>) -> Reply<Vec<Order>> {
    // Whoever can list by time learns the orders' times, so a real service lists only the caller's own.
    // The primary key stands in for a `created_at` column and its index.
    let bounds = app.ids.layout().bounds(page.from..page.to).map_err(with_status(StatusCode::BAD_REQUEST))?;
    let rows: Vec<(TypedId<Order>, String)> = sqlx::query_as(
        "SELECT id, item FROM orders WHERE id BETWEEN $1 AND $2 AND id > $3 ORDER BY id LIMIT $4",
    )
    .bind(bounds.start())
    .bind(bounds.end())
    .bind(page.after.map(OrderId::plain).unwrap_or_default())
    .bind(PAGE)
    .fetch_all(&app.db)
    .await
    .map_err(with_status(StatusCode::INTERNAL_SERVER_ERROR))?;
    Ok(Json(rows.into_iter().map(|(id, item)| Order { id: id.into(), item }).collect()))
}

async fn ready(State(app): State<App>) -> (StatusCode, Json<Stats>) {
    let stats = app.ids.stats();
    (if stats.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(stats))
}

async fn metrics(State(app): State<App>) -> String {
    Publisher::new(&app.ids).publish();
    app.prometheus.render()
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
