CREATE TABLE "deep_research"."locks" (
	"key" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "deep_research"."watch_checks" (
	"id" uuid PRIMARY KEY NOT NULL,
	"watch_id" uuid NOT NULL,
	"run_id" uuid,
	"status" text,
	"problem" jsonb,
	"changes" jsonb,
	"delivery" text,
	"attempts" integer DEFAULT 0 NOT NULL,
	"delivery_error" jsonb,
	"deliver_at" timestamp with time zone DEFAULT now() NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "deep_research"."watches" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"first_run_id" uuid NOT NULL,
	"run_id" uuid NOT NULL,
	"owner" text NOT NULL,
	"remote" boolean NOT NULL,
	"every_ms" bigint NOT NULL,
	"webhook" text,
	"queue" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "watches_of_run" UNIQUE("owner","first_run_id")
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
ALTER TABLE "deep_research"."watch_checks" ADD CONSTRAINT "watch_checks_watch_id_watches_id_fk" FOREIGN KEY ("watch_id") REFERENCES "deep_research"."watches"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "deep_research"."watch_checks" ADD CONSTRAINT "watch_checks_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "deep_research"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "deep_research"."watches" ADD CONSTRAINT "watches_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "deep_research"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "watch_checks_by_watch" ON "deep_research"."watch_checks" USING btree ("watch_id","created_at");--> statement-breakpoint
CREATE INDEX "watch_checks_by_run" ON "deep_research"."watch_checks" USING btree ("run_id");--> statement-breakpoint
CREATE INDEX "watch_checks_open" ON "deep_research"."watch_checks" USING btree ("watch_id") WHERE "deep_research"."watch_checks"."status" IS NULL OR "deep_research"."watch_checks"."delivery" = 'pending';--> statement-breakpoint
CREATE INDEX "watches_by_run" ON "deep_research"."watches" USING btree ("run_id");--> statement-breakpoint
CREATE INDEX "searches_terms_version" ON "deep_research"."searches" USING btree ("terms_version");--> statement-breakpoint
CREATE INDEX "runs_unvetted" ON "deep_research"."runs" USING btree ("id") WHERE not "deep_research"."runs"."vetted";