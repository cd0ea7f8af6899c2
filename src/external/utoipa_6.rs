//! OpenAPI schemas, through utoipa 6.
//!
//! utoipa's derive takes the `Order` of a field's `TypedId<Order>` for data, and asks for its schema. In
//! `Order` itself that recurses until the stack overflows. So `TypedId` leaves out the hidden trait that
//! such a field needs, and the field does not compile. A type alias hides the mark from the derive.

use std::borrow::Cow;

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

use super::json_shapes::{self, Shape};

fn string_schema(shape: Shape) -> RefOr<Schema> {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .description(Some(shape.description))
        .examples([shape.example])
        .pattern(shape.pattern)
        .into()
}

macro_rules! has_shape {
    ([$($parameters:tt)*] $type:ty, $shape:expr) => {
        impl<$($parameters)*> PartialSchema for $type {
            fn schema() -> RefOr<Schema> {
                string_schema($shape)
            }
        }

        impl<$($parameters)*> ToSchema for $type {
            fn name() -> Cow<'static, str> {
                $shape.name.into()
            }
        }
    };
}

json_shapes::for_each_shape!(has_shape);
