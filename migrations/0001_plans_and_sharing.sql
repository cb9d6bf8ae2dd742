CREATE TABLE "deep_research"."locks" (
	"key" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deep_research"."pages" ADD COLUMN "paper" jsonb;--> statement-breakpoint
ALTER TABLE "deep_research"."searches" ADD COLUMN "settings" jsonb;--> statement-breakpoint
ALTER TABLE "deep_research"."searches" ADD COLUMN "terms_version" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "deep_research"."finding_terms" ADD COLUMN "terms_version" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "deep_research"."shelves" ADD COLUMN "terms_version" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "deep_research"."nodes" ADD COLUMN "question_id" integer;--> statement-breakpoint
ALTER TABLE "deep_research"."runs" ADD COLUMN "vetted" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "deep_research"."runs" ADD COLUMN "plan" jsonb;--> statement-breakpoint
ALTER TABLE "deep_research"."runs" ADD COLUMN "waits" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "searches_terms_version" ON "deep_research"."searches" USING btree ("terms_version");--> statement-breakpoint
CREATE INDEX "runs_unvetted" ON "deep_research"."runs" USING btree ("id") WHERE not "deep_research"."runs"."vetted";