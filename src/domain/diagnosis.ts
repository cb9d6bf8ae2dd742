export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  message: string;
}

export interface Diagnosis {
  /** No check failed. */
  ok: boolean;
  checks: Check[];
}
