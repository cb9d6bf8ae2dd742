CREATE TABLE "deep_research"."locks" (
	"key" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deep_research"."nodes" ADD COLUMN "question_id" integer;--> statement-breakpoint
ALTER TABLE "deep_research"."runs" ADD COLUMN "plan" jsonb;