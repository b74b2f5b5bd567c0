import assert from "node:assert/strict";
import { test } from "node:test";
import { sight } from "../../tokviz/web/report/attention/masks.js";

const row = { mask: "0111111", starts: [1, 3] };
const drawn = (from, on) =>
  sight(from, row, on)
    .map(
      ({ start, stop, by }) =>
        ({ padding: "p", causal: "c", packed: "b" })[by]?.repeat(stop - start) ?? "#".repeat(stop - start),
    )
    .join("");

test("each mask hides its own cells, and switching it off shows them", () => {
  assert.equal(drawn(4, []), "#######");
  assert.equal(drawn(4, ["padding"]), "p######");
  assert.equal(drawn(4, ["padding", "causal"]), "p####cc");
  assert.equal(drawn(4, ["padding", "causal", "packed"]), "pbb##cc");
  assert.equal(drawn(1, ["packed"]), "b##bbbb");
});
