// A sheet of 8 columns, as an accounts program would export it.
const HEADER = ['Invoice', 'Customer', 'Port', 'Cargo', 'Day', 'Tonnes', 'Amount', 'Remark'];
const PORTS = ['Marstal', 'Bergen', 'Leith', 'Vigo', 'Gdynia', 'Cork', 'Turku'];
const CARGOES = ['timber', 'grain', 'salt', 'steel coil', 'frozen fish'];

const rowOf = (i: number): (string | number)[] => [
  `INV-${100_000 + i}`,
  `Customer ${i % 4000}`,
  PORTS[i % PORTS.length] ?? '',
  CARGOES[i % CARGOES.length] ?? '',
  new Date(Date.UTC(2020, 0, i % 1500)).toISOString().slice(0, 10),
  (i * 37) % 9000,
  ((i * 7919) % 1_000_000) / 100,
  i % 3 ? 'Paid in full on arrival' : 'Held for inspection',
];

export const ledgerOf = (rows: number): (string | number)[][] => [
  HEADER,
  ...Array.from({ length: rows }, (_, i) => rowOf(i)),
];
