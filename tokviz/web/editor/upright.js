// A picture file's size and a small copy of it, turned by its EXIF tag as Pillow turns it.

const LONGEST = 900;
const ORIENTATION = 0x112;
/** For each value of the tag from 1, the matrix that sets the picture upright. */
const TURNS = [
  [1, 0, 0, 1],
  [-1, 0, 0, 1],
  [-1, 0, 0, -1],
  [1, 0, 0, -1],
  [0, 1, 1, 0],
  [0, 1, -1, 0],
  [0, -1, -1, 0],
  [0, -1, 1, 0],
];

/** @param {Blob} file */
export async function upright(file) {
  const { plain, orientation } = withoutExif(await file.arrayBuffer());
  const bitmap = await createImageBitmap(plain ?? file);
  const [a, b, c, d] = TURNS[orientation - 1] ?? TURNS[0];
  const [width, height] = a ? [bitmap.width, bitmap.height] : [bitmap.height, bitmap.width];
  const scale = Math.min(1, LONGEST / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const pen = canvas.getContext("2d");
  pen?.setTransform(a * scale, b * scale, c * scale, d * scale, canvas.width / 2, canvas.height / 2);
  pen?.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  bitmap.close();
  return { width, height, address: URL.createObjectURL(await canvas.convertToBlob()) };
}

/**
 * Every browser turns a JPEG, but they differ on PNG and WebP. So the tag of those is taken out, and applied here.
 * @param {ArrayBuffer} bytes
 */
function withoutExif(bytes) {
  const view = new DataView(bytes);
  const word = (/** @type {number} */ at) => String.fromCharCode(...new Uint8Array(bytes.slice(at, at + 4)));
  const isPng = word(0) === "\x89PNG";
  if (isPng || word(8) === "WEBP")
    for (let at = isPng ? 8 : 12; at + 8 <= bytes.byteLength; ) {
      const size = isPng ? view.getUint32(at) : view.getUint32(at + 4, true);
      const next = at + 8 + size + (isPng ? 4 : size % 2);
      if (word(isPng ? at + 4 : at).toUpperCase() === "EXIF") {
        const tags = bytes.slice(at + (word(at + 8) === "Exif" ? 14 : 8), next);
        // A WebP states its own length, so its chunk is renamed.
        const parts = isPng ? [bytes.slice(next)] : ["JUNK", bytes.slice(at + 4)];
        return { plain: new Blob([bytes.slice(0, at), ...parts]), orientation: orientationIn(new DataView(tags)) };
      }
      at = next;
    }
  return { plain: null, orientation: 1 };
}

/** @param {DataView} tags */
function orientationIn(tags) {
  if (tags.byteLength < 8) return 1;
  const isLittle = tags.getUint8(0) === 0x49;
  const start = tags.getUint32(4, isLittle) + 2;
  const stop = start > tags.byteLength ? 0 : start + 12 * tags.getUint16(start - 2, isLittle);
  for (let at = start; at + 12 <= Math.min(stop, tags.byteLength); at += 12)
    if (tags.getUint16(at, isLittle) === ORIENTATION) return tags.getUint16(at + 8, isLittle);
  return 1;
}
