"""The fine-tuning experiment: does a model's rating of itself follow its choices more than its rating of another?"""
