//! JSON Schemas, through schemars 1.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::json_shapes::{self, Shape};

fn string_schema(shape: Shape) -> Schema {
    let mut schema =
        json_schema!({ "type": "string", "description": shape.description, "examples": [shape.example] });
    if let Some(pattern) = shape.pattern {
        schema.insert("pattern".into(), pattern.into());
    }
    schema
}

macro_rules! has_shape {
    ([$($parameters:tt)*] $type:ty, $shape:expr) => {
        impl<$($parameters)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                $shape.name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                string_schema($shape)
            }
        }
    };
}

json_shapes::for_each_shape!(has_shape);
