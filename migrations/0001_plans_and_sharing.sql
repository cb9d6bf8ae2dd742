ALTER TABLE "deep_research"."nodes" ADD COLUMN "question_id" integer;--> statement-breakpoint
ALTER TABLE "deep_research"."runs" ADD COLUMN "plan" jsonb;