"""What walkon.yaml may say."""
