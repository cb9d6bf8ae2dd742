import type { Face } from './face.ts';
import { knowledgeOperations } from './knowledge.ts';
import { reportOperations } from './reports.ts';
import type { Operations } from './researcher.ts';
import { runOperations } from './runs.ts';

/** All that the user of this machine can do, from a program or from the command line. */
export const createOperations = (face: Face): Operations => ({
  ...runOperations(face),
  ...knowledgeOperations(face),
  ...reportOperations(face),
});
