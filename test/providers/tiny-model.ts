// A GGUF file of about 100 KB that llama.cpp loads as a model. Its tokens are single bytes, and it always says "a".
const WIDTH = 32;
const TOKENS = [
  '<unk>',
  '<s>',
  '</s>',
  '▁',
  ...Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).padStart(2, '0').toUpperCase()}>`),
];
/** Unknown, two control tokens, a normal one, and then the bytes. */
const TOKEN_KINDS = TOKENS.map((_, at) => [2, 3, 3, 1][at] ?? 6);
const ALIGNMENT = 32;

const u32 = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
const u64 = (...values: number[]) => Buffer.from(new BigUint64Array(values.map(BigInt)).buffer);
const f32 = (values: number[]) => Buffer.from(new Float32Array(values).buffer);
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const TYPE = { u32: 4, i32: 5, f32: 6, text: 8, list: 9 };
const whole = (value: number) => [u32(TYPE.u32, value)];

const SETTINGS: Record<string, Buffer[]> = {
  'general.architecture': [u32(TYPE.text), text('llama')],
  'llama.context_length': whole(8192),
  'llama.embedding_length': whole(WIDTH),
  'llama.feed_forward_length': whole(WIDTH),
  'llama.block_count': whole(1),
  'llama.attention.head_count': whole(1),
  'llama.attention.layer_norm_rms_epsilon': [u32(TYPE.f32), f32([1e-5])],
  'tokenizer.ggml.model': [u32(TYPE.text), text('llama')],
  'tokenizer.ggml.tokens': [u32(TYPE.list, TYPE.text), u64(TOKENS.length), ...TOKENS.map(text)],
  'tokenizer.ggml.token_type': [u32(TYPE.list, TYPE.i32), u64(TOKENS.length), u32(...TOKEN_KINDS)],
};

const SPOKEN = TOKENS.indexOf('<0x61>');
const tensor = (name: string, rows: number, valueOfRow: (row: number) => number) => ({
  name: `${name}.weight`,
  shape: rows > 1 ? [WIDTH, rows] : [WIDTH],
  data: f32(Array.from({ length: WIDTH * rows }, (_, at) => valueOfRow(Math.floor(at / WIDTH)))),
});
/** The block adds nothing, so the output layer alone decides. */
const TENSORS = [
  tensor('token_embd', TOKENS.length, () => 1),
  tensor('output', TOKENS.length, (row) => Number(row === SPOKEN)),
  ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => tensor(name, 1, () => 1)),
  ...'attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down'
    .split(' ')
    .map((name) => tensor(`blk.0.${name}`, WIDTH, () => 0)),
];

export function tinyModel(): Buffer {
  const offsetOf = (index: number) => TENSORS.slice(0, index).reduce((total, { data }) => total + data.length, 0);
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    u32(3),
    u64(TENSORS.length, Object.keys(SETTINGS).length),
    ...Object.entries(SETTINGS).flatMap(([name, value]) => [text(name), ...value]),
    ...TENSORS.flatMap(({ name, shape }, index) => [
      text(name),
      u32(shape.length),
      u64(...shape),
      u32(0),
      u64(offsetOf(index)),
    ]),
  ]);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  return Buffer.concat([header, padding, ...TENSORS.map(({ data }) => data)]);
}
