import { serveJobs } from './domain/process-pool.ts';
import { JOBS } from './jobs.ts';

serveJobs(JOBS);
