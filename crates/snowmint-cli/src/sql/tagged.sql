
CREATE OR REPLACE FUNCTION snowmint_tag_bits(tag bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF tag BETWEEN 0 AND {largest} THEN
    RETURN tag << {shift};
  END IF;
  RAISE 'the tag % is not from 0 to {largest}', tag USING ERRCODE = 'numeric_value_out_of_range';
END $$;

CREATE OR REPLACE FUNCTION snowmint_next_id(tag bigint) RETURNS bigint
  RETURN snowmint_tag_bits(tag) | snowmint_next_id();
