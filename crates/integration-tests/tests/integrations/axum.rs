//! IDs in an axum path and query.

use std::collections::HashMap;

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{Path, Query},
    http::Request,
    routing::get,
};
use snowmint::Bigint;
use tower::ServiceExt;

use crate::{
    keys::{PublicUserId, install_keys},
    support::UserId,
};

/// The status and the body. Each route answers with the plain ID that it was given.
async fn reply_to(path: &str) -> (u16, String) {
    type Filters = Query<HashMap<String, Bigint<UserId>>>;
    let routes = Router::new()
        .route("/typed/{id}", get(async |Path(id): Path<UserId>| id.to_string()))
        .route("/bigint/{id}", get(async |Path(Bigint(id)): Path<Bigint<UserId>>| id.to_string()))
        .route("/bigint", get(async |Query(filters): Filters| filters["after"].0.to_string()))
        .route("/public/{id}", get(async |Path(id): Path<PublicUserId>| id.plain().to_string()))
        .route(
            "/both/{public}/{plain}",
            get(async |Path((id, _)): Path<(PublicUserId, Bigint<UserId>)>| id.plain().to_string()),
        );
    let reply = routes.oneshot(Request::get(path).body(Body::empty()).unwrap()).await.unwrap();
    let status = reply.status().as_u16();
    (status, String::from_utf8(to_bytes(reply.into_body(), 1000).await.unwrap().into()).unwrap())
}

#[tokio::test]
async fn a_number_past_bigint_is_the_callers_error() {
    let (largest, past) = ("9223372036854775807", "9223372036854775808");
    assert_eq!(reply_to(&format!("/typed/{past}")).await, (200, past.into()));
    for route in ["/bigint/", "/bigint?after="] {
        assert_eq!(reply_to(&format!("{route}{largest}")).await, (200, largest.into()));
        let (status, body) = reply_to(&format!("{route}{past}")).await;
        assert!(status == 400 && body.contains(past) && body.contains("BIGINT"), "{status} {body}");
    }
}

#[tokio::test]
async fn a_path_takes_a_public_id_and_nothing_else() {
    install_keys();
    let public = PublicUserId::from(UserId::from_u64(7)).to_string();
    for path in [format!("/public/{public}"), format!("/both/{public}/8")] {
        assert_eq!(reply_to(&path).await, (200, "7".into()));
    }
    for wrong in ["7", &public.to_lowercase(), "ord_3HmWc08XpxQ6DzI8NRKjet"] {
        let (status, body) = reply_to(&format!("/public/{wrong}")).await;
        assert!(status == 400 && body.ends_with("is not a valid ID"), "{status} {body}");
    }
}
