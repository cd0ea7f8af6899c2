//! The schemas from schemars and utoipa, under a JSON Schema validator.

use serde::Serialize;
use serde_json::{Value, json};
use snowmint::{Id, Layout, Timestamp, TypedId};
use utoipa::OpenApi;

use crate::{
    keys::{PublicUserId, install_keys},
    support::{EDGES, UserId},
};

type OrderId = TypedId<Order>;
snowmint::public_id!(PublicOrderId for Order, "ord");

#[derive(Serialize, schemars::JsonSchema, utoipa::ToSchema)]
struct Order {
    id: OrderId,
    plain: Id,
    buyer: Option<UserId>,
    watchers: Vec<UserId>,
    shown: PublicOrderId,
    shown_buyer: Option<PublicUserId>,
    placed: Timestamp,
    layout: Layout,
}

fn order(number: u64) -> Value {
    install_keys();
    let id = Id::from_u64(number);
    let (buyer, placed) = ((number > 0).then(|| id.typed()), Timestamp::from_unix_ms(number));
    json!(Order {
        id: id.typed(),
        plain: id,
        buyer,
        watchers: vec![id.typed()],
        shown: id.typed().into(),
        shown_buyer: buyer.map(Into::into),
        placed,
        layout: Layout::TSID
    })
}

/// `pointer` leads to the schema of `Order` within the document.
fn check_schema(document: Value, pointer: &str) {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:document", document).unwrap();
    let schema = compiler.compile(&format!("urn:document#{pointer}"), &mut schemas).unwrap();
    for edge in EDGES {
        assert_eq!(schemas.validate(&order(edge), schema).map_err(|error| format!("{error:#}")), Ok(()));
    }
    for place in ["/id", "/plain", "/buyer", "/watchers/0", "/shown", "/shown_buyer"] {
        for wrong in [json!(7), json!(""), json!("-7"), json!("7a"), json!(" 7"), json!("1".repeat(21))] {
            let mut order = order(7);
            *order.pointer_mut(place).unwrap() = wrong;
            assert!(schemas.validate(&order, schema).is_err(), "{order}");
        }
    }
    let mut wrong_kind = order(7);
    wrong_kind["shown"] = wrong_kind["shown_buyer"].clone();
    assert!(schemas.validate(&wrong_kind, schema).is_err());
}

#[test]
fn schemars_describes_the_json() {
    check_schema(schemars::schema_for!(Order).to_value(), "");
}

#[test]
fn utoipa_describes_the_json() {
    #[derive(OpenApi)]
    #[openapi(components(schemas(Order)))]
    struct Api;
    check_schema(json!(Api::openapi()), "/components/schemas/Order");
}

#[test]
fn the_examples_in_the_schemas_can_be_read() {
    fn example<T: schemars::JsonSchema + serde::de::DeserializeOwned>() -> T {
        serde_json::from_value(schemars::schema_for!(T).as_value()["examples"][0].clone()).unwrap()
    }
    assert_eq!(Layout::DEFAULT.decode(example()).unwrap().time(), example());
    assert_eq!(example::<Layout>().max_node(), 1023);
}
