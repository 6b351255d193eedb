from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.DateTimeField(auto_now_add=True, db_index=True)),
                ("author", models.CharField(max_length=150)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("uploaded", "Uploaded"),
                            ("ran", "Ran"),
                            ("cancelled", "Cancelled"),
                            ("created", "Created"),
                            ("changed", "Changed"),
                            ("deleted", "Deleted"),
                            ("revoked", "Revoked"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cluster", models.TextField(blank=True, help_text="Empty for accounts and tokens.")),
                ("subject", models.TextField(help_text="What it was done to.")),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
