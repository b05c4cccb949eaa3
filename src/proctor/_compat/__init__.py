"""Standing in for PraisonAI Bench, InferenceBench and SandboxFusion."""
