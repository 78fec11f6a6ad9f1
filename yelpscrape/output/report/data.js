// The businesses, a column for each field. A business is its row's number.

export const data = JSON.parse(document.getElementById("data").textContent);
export const { columns } = data;
export const everyone = Array.from(columns.name.keys());

const chunks = document.querySelectorAll("script.records");

async function unpack(chunk) {
  const text = atob(chunk.textContent);
  const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Full records are packed, so that a large report opens quickly. Each is a list of cells.
export async function recordsOf(rows) {
  const byChunk = Map.groupBy(rows, (row) => Math.floor(row / data.chunkSize));
  const records = new Map();
  for (const [number, own] of byChunk) {
    const unpacked = await unpack(chunks[number]);
    for (const row of own) records.set(row, unpacked[row % data.chunkSize]);
  }
  return rows.map((row) => records.get(row));
}
